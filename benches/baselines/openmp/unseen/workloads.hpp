// The kernels of alpaka-cli/src/workload/unseen, vectorised by hand.
#pragma once

#include "align.hpp"
#include "asian.hpp"
#include "bilateral.hpp"
#include "fft.hpp"
#include "kinetics.hpp"
#include "sha256.hpp"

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
