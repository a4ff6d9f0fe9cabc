import grimp


def test_no_module_leads_back_to_itself():
    """Imports inside functions count too. Those for annotations alone never run."""
    graph = grimp.build_graph(
        "spex", "spex_rewriter", "spex_viewer", exclude_type_checking_imports=True, cache_dir=None
    )
    assert len(graph.modules) > 300
    circles = {
        module: graph.find_upstream_modules(module) & graph.find_downstream_modules(module)
        for module in graph.modules
    }
    assert {module: others for module, others in circles.items() if others} == {}
