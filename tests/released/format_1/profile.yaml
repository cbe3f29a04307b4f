backends:
  entity_fidelity: &toy {command: [./tool.sh], label: Toy}
  visual_task_following: *toy
  checklist: *toy
  paste_artifact: *toy
