from colgame.cli.main import main

main()
