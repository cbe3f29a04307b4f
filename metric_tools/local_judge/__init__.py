"""The judge's tasks, answered by an open vision-language model on this machine."""
