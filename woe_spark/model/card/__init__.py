"""The scorecard: a regression on a model's WOE, as points."""
