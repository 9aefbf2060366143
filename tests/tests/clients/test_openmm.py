"""A box of water with PME, on OpenMM's CUDA platform and on its reference platform."""

import numpy as np
import pytest

# The forces are sums of some hundred terms that cancel for the most part. In single precision OpenMM's own
# tests allow them a relative error of 1e-4. In double precision it still keeps the product of an excluded
# pair's charges as a float. The direct and the reciprocal energy nearly cancel, so each is compared by
# itself.
TOLERANCES = {"single": 1e-4, "double": 1e-7}


@pytest.mark.parametrize("precision", TOLERANCES)
def test_pme(precision):
    import openmm
    from openmm import app, unit

    field = app.ForceField("tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(field, boxSize=openmm.Vec3(2.0, 2.1, 2.3))
    system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9)
    force = next(it for it in system.getForces() if isinstance(it, openmm.NonbondedForce))
    force.setReciprocalSpaceForceGroup(1)
    # Each platform would round the grid up in its own way.
    force.setPMEParameters(3.0, 18, 20, 21)
    # The CUDA platform always keeps these in single precision, so they are close to TIP3P's and exact there.
    for atom in box.topology.atoms():
        force.setParticleParameters(
            atom.index, *((-0.84375, 0.3125, 0.5625) if atom.name == "O" else (0.421875, 1, 0))
        )

    def simulate(platform, properties):
        integrator = openmm.VerletIntegrator(0.001)
        integrator.setConstraintTolerance(1e-8)
        context = openmm.Context(system, integrator, openmm.Platform.getPlatform(platform), properties)
        context.setPositions(box.positions)
        integrator.step(3)
        energies = [context.getState(energy=True, groups={it}).getPotentialEnergy() for it in (0, 1)]
        forces = context.getState(forces=True).getForces(asNumpy=True)
        return [np.array(it.value_in_unit_system(unit.md_unit_system)) for it in (*energies, forces)]

    pairs = zip(simulate("CUDA", {"Precision": precision}), simulate("Reference", {}), strict=True)
    errors = [np.linalg.norm(got - wanted) / np.linalg.norm(wanted) for got, wanted in pairs]
    print(
        f"OpenMM in {precision} precision: the two energies and the forces differ by",
        *(f"{it:.1e}" for it in errors),
    )
    assert all(it < TOLERANCES[precision] for it in errors)
