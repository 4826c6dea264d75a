"""Bake Look, and Open in Browser."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty

from .. import api
from ..api.look import Look
from ..bake.look.server import Server
from ..bake.options import LookOptions
from ..errors import BrdfError
from ..options import declared
from ..repair.options import FixOptions
from ..session import background, results, settings
from ..session.properties import given, with_options
from ..session.tasks import Task
from ..ui.text import sentence
from ..verify.options import VerifyOptions
from .bake import output_path, output_property
from .job import JobOperator

_server: Server | None = None


def _folder() -> Any:
    return output_property("//look/", "The folder of the page and its files", "DIR_PATH")


@with_options(LookOptions, *declared(LookOptions))
class GLTF_BRDF_OT_bake_look(JobOperator):
    """Make a web page that shows the scene as Cycles renders it, with its light and colours"""

    bl_idname = "gltf_brdf.bake_look"
    bl_label = "Bake Look"

    output: _folder()
    open: BoolProperty(name="Open When Done", description="Then show it in the browser")

    @classmethod
    def fields_for(cls, properties: Any) -> tuple[str, ...]:
        return (*declared(LookOptions), "output", "open")

    def start(self, context: Any) -> Task:
        scene, self._folder = settings.of(context.scene), output_path(self.output)
        fix = scene.fix_options()
        options = given(scene, VerifyOptions) | {n: getattr(fix, n) for n in declared(FixOptions)}
        options |= given(self.properties, LookOptions)
        return background.on_open_file(api.bake_look, self._folder, **options)

    def finish(self, context: Any, result: Look) -> None:
        check = result.fixed.check
        message = f"Wrote {self._folder / 'index.html'}. {results.tally(check.materials)}"
        self.report({"INFO" if check.verdicts == {"pass"} else "WARNING"}, message)
        if self.open:
            _show(self._folder)


class GLTF_BRDF_OT_open_look(bpy.types.Operator):
    """Show a baked look in the browser. Blender serves its folder to this computer alone"""

    bl_idname = "gltf_brdf.open_look"
    bl_label = "Open in Browser"

    output: _folder()

    def execute(self, context: Any) -> Any:
        try:
            self.report({"INFO"}, f"Serving {_show(output_path(self.output))}")
        except BrdfError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def _show(folder: Path) -> str:
    global _server
    server = api.open_look(folder)
    stop_serving()
    _server = server
    return server.url


def stop_serving() -> None:
    global _server
    server, _server = _server, None
    if server:
        server.close()


classes = (GLTF_BRDF_OT_bake_look, GLTF_BRDF_OT_open_look)
