"""What a feature is. Table, tree, `decode` and checks all use the same FeatureType."""
