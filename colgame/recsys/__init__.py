"""Matrix factorization: the SGD kernel, ALS, private training and the Surprise adapter."""
