"""Dimension reduction: PCA, an autoencoder and cascaded RBMs behind one interface."""
