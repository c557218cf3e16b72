"""Compose the documents of a class: papers, keys, solutions, the booklet and the Moodle bank."""
