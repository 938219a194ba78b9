from warpwise.cli import main

main()
