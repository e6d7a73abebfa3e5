from autoens.cli import main

main()
