"""Entity fidelity: how closely a clip's people, objects and scene resemble their references."""
