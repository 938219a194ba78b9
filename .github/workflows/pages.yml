# UNTESTED: this has never been run on GitHub. The command that it runs has been tested on Linux.
#
# It publishes the web book with GitHub Pages. In the repository's settings, under Pages, choose
# "GitHub Actions" as the source. Then start it from the Actions tab, or add `push:` under `on:`.
name: Publish the web book

on:
  workflow_dispatch:

permissions:
  contents: read

concurrency: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: python -m pip install ".[site]"
      - run: warpwise site _site
      - uses: actions/upload-pages-artifact@v3

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
