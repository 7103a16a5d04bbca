from skyloft.cli import main

main()
