"""One atlas of the diffuse light on a scene's surfaces, with texels where they are needed."""
