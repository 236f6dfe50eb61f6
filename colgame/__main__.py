from colgame.cli.main import run

run()
