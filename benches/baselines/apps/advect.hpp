// Van Leer's advection of mass and energy.
#pragma once

#include "common.hpp"

constexpr int HALO = 2;

DEV double van_leer(double upwind, double downwind, double sigma, double sigma3, double sigma4) {
    const double wind = downwind <= 0.0 ? -1.0 : 1.0, up = fabs(upwind), down = fabs(downwind);
    const double limiter = (1.0 - sigma) * wind * least(least(up, down), (sigma3 * up + sigma4 * down) * (1.0 / 6.0));
    return upwind * downwind > 0.0 ? limiter : 0.0;
}

#define ADVECT_PARAMETERS int side, const double* R dx, const double* R volume_flux, const double* R volume, \
    const double* R density, const double* R energy, double* R mass_flux, double* R energy_flux
#define ADVECT_ARGUMENTS side, dx, volume_flux, volume, density, energy, mass_flux, energy_flux

DEV void advect_face(int k, int j, ADVECT_PARAMETERS) {
    const int row = k * (side + 2 * HALO);
    const double flux = volume_flux[row + j];
    const bool right = flux > 0.0;
    const int upwind = row + (right ? j - 2 : j + 1), donor = row + (right ? j - 1 : j);
    const int downwind = row + (right ? j : j - 1), dif = right ? j - 1 : j + 1;
    const double sigma = fabs(flux) / volume[donor], sigma3 = (1.0 + sigma) * (dx[j] / dx[dif]), sigma4 = 2.0 - sigma;
    const double rho = density[donor], e = energy[donor];
    const double mass = flux * (rho + van_leer(rho - density[upwind], density[downwind] - rho, sigma, sigma3, sigma4));
    const double sigma_mass = fabs(mass) / (rho * volume[donor]);
    mass_flux[row + j] = mass;
    energy_flux[row + j] = mass * (e + van_leer(e - energy[upwind], energy[downwind] - e, sigma_mass, sigma3, sigma4));
}

#ifdef __CUDACC__
__global__ void __launch_bounds__(256) advect_kernel(ADVECT_PARAMETERS) {
    const int j = HALO + blockIdx.x * 256 + threadIdx.x, k = HALO + blockIdx.y;
    if (j <= side + HALO) advect_face(k, j, ADVECT_ARGUMENTS);
}
#endif
static void advect(ADVECT_PARAMETERS) {
#ifdef __CUDACC__
    advect_kernel<<<dim3(blocks(side + 1, 256), side), 256>>>(ADVECT_ARGUMENTS);
#else
#pragma omp parallel for
    for (int k = HALO; k < side + HALO; k++) {
#pragma omp simd
        for (int j = HALO; j < side + HALO + 1; j++) advect_face(k, j, ADVECT_ARGUMENTS);
    }
#endif
}

static std::function<void()> prepare_advect(Job& job) {
    const size_t width = job.extents[0];
    double *mass_flux = job.output, *energy_flux = mass_flux + width * width;
    return [=, in = job.inputs] { advect(width - 2 * HALO, in[0], in[1], in[2], in[3], in[4], mass_flux, energy_flux); };
}
