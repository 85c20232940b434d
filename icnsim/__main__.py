from icnsim.cli import main

main()
