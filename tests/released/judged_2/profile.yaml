metrics:
  size: {summary: Toy, fields: [video_path, prompt]}
backends:
  size: {command: [./tool.sh], label: Toy}
