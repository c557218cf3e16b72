"""Read an assignment: its questions, what varies between students, and the wording of its paper."""
