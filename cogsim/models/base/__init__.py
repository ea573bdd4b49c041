"""What the algorithms of several families of models share."""
