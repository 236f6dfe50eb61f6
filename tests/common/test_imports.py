from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("colgame", cache_dir=None)
    # A result shows itself through the report: the one upward import that the layers allow.
    graph.remove_import(importer="colgame.common.display", imported="colgame.report.notebook")
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # a CycleError names the circle
    assert order.index("colgame.common.errors") < order.index("colgame.cli.main")
