name: warpwise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - numpy>=2.0,<2.5
  - numba>=0.61
  - llvmlite>=0.44,<0.51
  - filelock>=3.13
  - ipywidgets>=7.7
  - jupyterlab>=4.2
  - jupytext>=1.16
  - matplotlib-base>=3.9
  - ml_dtypes>=0.5
  - nbformat>=5.10
  - packaging>=23
  - pillow>=10
  - psutil>=5.9
  - typer>=0.15
  - watchfiles>=0.22
  - pip
  - pip:
      # The project, with numba-cuda and its compiler on Linux and Windows.
      - -e .[cu13,test]
