// The kernels of alpaka-cli/src/workload/unseen, in CUDA.
#pragma once

#include "align.cuh"
#include "asian.cuh"
#include "bilateral.cuh"
#include "fft.cuh"
#include "kinetics.cuh"
#include "sha256.cuh"

namespace unseen {

inline Workloads<Job> workloads() {
    return {
        {"unseen-align-i16", align},
        {"unseen-asian-f32", asian},
        {"unseen-bilateral-u8", bilateral},
        {"unseen-fft-f32", fft},
        {"unseen-kinetics-f64", kinetics},
        {"unseen-sha256-u32", sha256},
    };
}

}  // namespace unseen
