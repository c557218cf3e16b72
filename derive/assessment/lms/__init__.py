"""The files of learning platforms: submission names, grade sheets and feedback archives."""
