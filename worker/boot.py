"""The script that a background Blender starts with: `boot.py -- PACKAGE SCRATCH`.

It loads the package under the name that it has in the parent, which for an installed extension
is `bl_ext.REPOSITORY.gltf_brdf`, so that pickled classes mean the same on both sides.
"""

import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path


def main(package: str, scratch: str) -> None:
    # Blender's extension manager has no work here, and takes a sixth of the module's start-up.
    sys.modules.setdefault("bl_pkg", None)  # type: ignore[arg-type]
    import bpy  # noqa: F401  It creates `bl_ext`.

    spec = importlib.util.spec_from_file_location(
        package, Path(__file__).parents[1] / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules[package] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[package])
    importlib.import_module(f"{package}.worker.child").serve(Path(scratch))


if __name__ == "__main__":
    try:
        main(*sys.argv[-2:])
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)  # Shutting down properly can hang, and then the parent would wait for ever.
