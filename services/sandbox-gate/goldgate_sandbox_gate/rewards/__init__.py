"""The lane in which a training run's rewards are graded. It has workers of its own, so no audit can fill it."""
