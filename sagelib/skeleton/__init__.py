"""What all the tasks share: a model that can be saved and opened, the steps of training it, and the run cache."""
