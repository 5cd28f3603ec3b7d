"""What is on disk: saved models, saved counts, and the migrations from earlier versions."""
