"""``colgame cache``."""

import json

import click

from colgame.cli.output import json_option
from colgame.common.cache_folder import cache_folder, checkpoint_sizes, clear_checkpoints


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete all checkpoints.")
@json_option
def command(clear: bool, as_json: bool) -> None:
    """Show or clear the checkpoints of finished work.

    They hold errors and settings, never your data. COLGAME_CACHE sets their folder, and --no-cache
    makes a run neither read nor write them.
    """
    from colgame.report.numbers import byte_size

    sizes = checkpoint_sizes()
    if clear:
        clear_checkpoints()
    folder, count, size = str(cache_folder()), len(sizes), sum(sizes)
    if as_json:
        facts = {"folder": folder, "checkpoints": count, "bytes": size, "cleared": clear}
        click.echo(json.dumps({**facts, "warnings": []}))
    else:
        click.echo(f"{'Deleted ' * clear}{count:,} checkpoints ({byte_size(size)}) in {folder}")
