"""Fields, particles and structures."""

import math

import numpy as np
from numba import cuda, float32, float64, int64

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    ints,
    rand,
    shrunk,
    side,
    starts_of,
    zeros,
)


@cuda.jit
def potential_plainly(out, atoms, spacing):
    i, j = cuda.grid(2)
    total = 0.0
    for a in range(atoms.shape[0]):
        dx, dy = i * spacing - atoms[a, 0], j * spacing - atoms[a, 1]
        total += atoms[a, 3] / math.sqrt(dx**2 + dy**2 + atoms[a, 2] ** 2)
    out[j, i] = total


@cuda.jit
def potential_in_float32(out, atoms, spacing):
    i, j = cuda.grid(2)
    x, y, total = float32(i * spacing), float32(j * spacing), float32(0)
    for a in range(atoms.shape[0]):
        dx, dy, dz = x - atoms[a, 0], y - atoms[a, 1], atoms[a, 2]
        total += atoms[a, 3] / math.sqrt(dx * dx + dy * dy + dz * dz)
    out[j, i] = total


@cuda.jit(fastmath=True)
def potential_of_two_rows(out, atoms, spacing):
    i, j = cuda.grid(2)
    x, y, step = float32(i * spacing), float32(2 * j * spacing), float32(spacing)
    upper, lower = float32(0), float32(0)
    for a in range(atoms.shape[0]):
        dx, dy, dz, charge = x - atoms[a, 0], y - atoms[a, 1], atoms[a, 2], atoms[a, 3]
        common = dx * dx + dz * dz
        upper += charge / math.sqrt(common + dy * dy)
        lower += charge / math.sqrt(common + (dy + step) * (dy + step))
    out[2 * j, i], out[2 * j + 1, i] = upper, lower


@family(
    coulomb_plain=(potential_plainly, 1),
    coulomb_float32=(potential_in_float32, 1),
    coulomb_two_rows=(potential_of_two_rows, 2),
)
def coulomb_map(scale, kernel, rows_per_thread):
    n, atoms = side(768, scale), 0.1 + 30 * rand(side(3000, scale, 1), 4)
    return kernel, (n // 16, n // 16 // rows_per_thread), (16, 16), (zeros(n, n), atoms, 0.04)


@cuda.jit(device=True)
def lorenz_96_rates(rates, state, n):
    for i in range(n):
        rates[i] = (state[(i + 1) % n] - state[(i + n - 2) % n]) * state[(i + n - 1) % n] - state[i] + 8.0


@cuda.jit
def forecast_by_thread(states, steps, dt):
    now, midway = cuda.local.array(40, float64), cuda.local.array(40, float64)
    rates = cuda.local.array(40, float64)
    member, n = cuda.grid(1), states.shape[1]
    if member >= states.shape[0]:
        return
    for i in range(n):
        now[i] = states[member, i]
    for _ in range(steps):
        lorenz_96_rates(rates, now, n)
        for i in range(n):
            midway[i] = now[i] + 0.5 * dt * rates[i]
        lorenz_96_rates(rates, midway, n)
        for i in range(n):
            now[i] += dt * rates[i]
    for i in range(n):
        states[member, i] = now[i]


@cuda.jit
def forecast_by_block(states, steps, dt):
    now, midway = cuda.shared.array(40, float64), cuda.shared.array(40, float64)
    member, i, n = cuda.blockIdx.x, cuda.threadIdx.x, states.shape[1]
    ahead, behind, two_behind = (i + 1) % n, (i + n - 1) % n, (i + n - 2) % n
    now[i] = states[member, i]
    for _ in range(steps):
        cuda.syncthreads()
        midway[i] = now[i] + 0.5 * dt * ((now[ahead] - now[two_behind]) * now[behind] - now[i] + 8.0)
        cuda.syncthreads()
        now[i] += dt * ((midway[ahead] - midway[two_behind]) * midway[behind] - midway[i] + 8.0)
    states[member, i] = now[i]


@family(ensemble_thread=forecast_by_thread, ensemble_block=forecast_by_block)
def weather_ensemble(scale, kernel):
    """Lorenz's model of 1996, by the midpoint rule, from many slightly different starts."""
    members = shrunk(50_000, scale)
    arguments = 8 + rand(members, 40, dtype=np.float64), side(100, scale, 2), 0.01
    if kernel is forecast_by_thread:
        return kernel, blocks(members, 64), 64, arguments
    return kernel, members, 40, arguments


@cuda.jit(device=True)
def next_uniform(state):
    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
    return state, float32((state >> 8) + 1) * float32(2**-24)


@cuda.jit(device=True)
def follow_photon(dose, state):
    depth, direction, weight = float32(0), float32(1), float32(1)
    while weight > float32(0.01):
        state, chance = next_uniform(state)
        depth -= direction * math.log(chance) * float32(6)
        if depth < 0 or depth >= dose.size:
            break
        cuda.atomic.add(dose, int(depth), weight * float32(0.08))
        weight *= float32(0.92)
        state, chance = next_uniform(state)
        direction = float32(2) * chance - float32(1)


@cuda.jit
def dose_in_global(dose, seeds):
    for i in range(cuda.grid(1), seeds.size, cuda.gridsize(1)):
        follow_photon(dose, int64(seeds[i]))


@cuda.jit
def dose_in_shared(dose, seeds):
    ours = cuda.shared.array(128, float32)
    ours[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), seeds.size, cuda.gridsize(1)):
        follow_photon(ours, int64(seeds[i]))
    cuda.syncthreads()
    cuda.atomic.add(dose, cuda.threadIdx.x, ours[cuda.threadIdx.x])


@family(photon_dose_global=dose_in_global, photon_dose_shared=dose_in_shared)
def photon_dose(scale, kernel):
    """Photons scatter in a slab until they leave it or fade."""
    return kernel, shrunk(2048, scale), 128, (zeros(128), ints(2**31 - 1, 1_000_000 // scale))


@cuda.jit
def pull_on_ends(forces, positions, ends, rest_lengths):
    s = cuda.grid(1)
    if s >= rest_lengths.size:
        return
    a, b = ends[s, 0], ends[s, 1]
    squared = 0.0
    for axis in range(3):
        squared += (positions[b, axis] - positions[a, axis]) ** 2
    tension = 1 - rest_lengths[s] / math.sqrt(squared)
    for axis in range(3):
        force = tension * (positions[b, axis] - positions[a, axis])
        cuda.atomic.add(forces, (a, axis), force)
        cuda.atomic.add(forces, (b, axis), -force)


@alone
def spring_forces(scale):
    """Each point is tied to four others, whose numbers are near its own."""
    n = 1_500_000 // scale
    first = np.repeat(np.arange(n, dtype=np.int32), 4)
    ends = np.column_stack([first, (first + 1 + ints(min(2000, n - 1), 4 * n)) % n])
    positions, lengths = rand(n, 3, seed=1, dtype=np.float64), rand(4 * n, seed=2, dtype=np.float64)
    return pull_on_ends, blocks(4 * n, 256), 256, (np.zeros_like(positions), positions, ends, lengths)


@cuda.jit(device=True)
def density_at(i, x, y, starts, members, cells):
    cell_x, cell_y = int(x[i]), int(y[i])
    total = float32(0)
    for row in range(max(cell_y - 1, 0), min(cell_y + 2, cells)):
        for column in range(max(cell_x - 1, 0), min(cell_x + 2, cells)):
            cell = row * cells + column
            for slot in range(starts[cell], starts[cell + 1]):
                j = members[slot]
                closeness = float32(1) - (x[i] - x[j]) * (x[i] - x[j]) - (y[i] - y[j]) * (y[i] - y[j])
                if closeness > 0:
                    total += closeness * closeness * closeness
    return total


@cuda.jit
def density_by_number(out, x, y, starts, members, cells):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = density_at(i, x, y, starts, members, cells)


@cuda.jit
def density_by_cell(out, x, y, starts, members, cells):
    slot = cuda.grid(1)
    if slot < out.size:
        out[members[slot]] = density_at(members[slot], x, y, starts, members, cells)


@family(fluid_density_by_number=density_by_number, fluid_density_by_cell=density_by_cell)
def fluid_density(scale, kernel):
    """Each particle feels those in its own cell and the eight around it."""
    cells = side(360, scale, 1)
    n = 8 * cells * cells
    x, y = rand(2, n) * np.float32(cells - 0.01)
    home = y.astype(np.int32) * cells + x.astype(np.int32)
    starts = starts_of(np.bincount(home, minlength=cells * cells))
    members = np.argsort(home, kind="stable").astype(np.int32)
    return kernel, blocks(n, 128), 128, (zeros(n), x, y, starts, members, cells)


@cuda.jit
def drift_and_kick(position, velocity, force, mass, dt):
    i = cuda.grid(1)
    while i < mass.size:
        for axis in range(3):
            velocity[axis, i] += dt * force[axis, i] / mass[i]
            position[axis, i] += dt * velocity[axis, i]
        i += cuda.gridsize(1)


@family(leapfrog_64_blocks=(64, 128), leapfrog_4096_blocks=(4096, 512))
def leapfrog(scale, grid, block):
    n = 6_000_000 // scale
    state = [rand(3, n, seed=seed, dtype=np.float64) for seed in range(3)]
    return drift_and_kick, shrunk(grid, scale), block, (*state, 1 + rand(n, seed=3, dtype=np.float64), 0.01)
