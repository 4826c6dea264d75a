"""Turns the result of a repair in the file into that of the same repair in the scene."""

from collections.abc import Mapping
from dataclasses import replace

from ...verify.result import MaterialResult
from ..result import FixResult, MaterialRepair


def with_better(result: FixResult, other: FixResult) -> tuple[FixResult, set[str]]:
    """Takes over the repairs that `other` made with plainly less loss. Also returns their names."""
    own = {repair.name: repair for repair in result.repairs}
    better = {
        repair.name: repair
        for repair in other.repairs
        if repair.applied and (repair.loss_after or 0) < 0.9 * (own[repair.name].loss_after or 0)
    }
    checked = {one.name: one for one in other.check.materials if one.name in better}
    materials = (checked.get(one.name, one) for one in result.check.materials)
    check = replace(result.check, materials=tuple(sorted(materials, key=lambda one: one.rank)))
    return replace(result, repairs=tuple((own | better).values()), check=check), set(better)


def as_carried(
    result: FixResult, proved: Mapping[str, MaterialResult], reasons: Mapping[str, str]
) -> FixResult:
    """The losses become those of the scene's own export, where that holds the whole repair."""
    losses = {name: one.export_loss for name, one in proved.items() if name not in reasons}

    def told(repair: MaterialRepair) -> MaterialRepair:
        if repair.is_recoded:
            step = "Images are encoded anew only at export, in Fix mode."
            repair = replace(repair, steps=(*repair.steps, step))
        if repair.name not in reasons:
            return replace(repair, loss_after=losses.get(repair.name, repair.loss_after))
        share = "Some objects are" if repair.name in proved else "It is"
        step = f"{share} repaired at export, because {reasons[repair.name]}."
        return replace(repair, steps=(*repair.steps, step), at_export=True)

    materials = tuple(
        replace(one, export_loss=losses.get(one.name, one.export_loss))
        for one in result.check.materials
    )
    check = replace(result.check, materials=materials, sizes=None)
    return replace(result, repairs=tuple(map(told, result.repairs)), check=check, changes=())
