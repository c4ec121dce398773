// The kernels of alpaka-cli/src/workload/apps by hand, in CUDA and in OpenMP. They are a fixed
// yardstick, so they have one variant each, and ../build.sh compiles them apart, with their own flags.

#include "advect.hpp"
#include "ax.hpp"
#include "bude.hpp"
#include "cg.hpp"
#include "layernorm.hpp"
#include "lbm.hpp"
#include "lj.hpp"
#include "pic.hpp"
#include "raymarch.hpp"
#include "xs.hpp"

template <std::function<void()> Prepare(Job&)>
static void add(Job& job) {
    job.variants.push_back({"", Prepare(job)});
}

Workloads<Job> apps() {
    return {
        {"apps-lbm-f32", add<prepare_lbm>},
        {"apps-lj-f64", add<prepare_lj>},
        {"apps-xs-f64", add<prepare_xs>},
        {"apps-pic-f32", add<prepare_pic>},
        {"apps-advect-f64", add<prepare_advect>},
        {"apps-ax-f64", add<prepare_ax>},
        {"apps-bude-f32", add<prepare_bude>},
        {"apps-cg-f64", add<prepare_cg>},
        {"apps-layernorm-f32", add<prepare_layernorm>},
        {"apps-raymarch-f32", add<prepare_raymarch>},
    };
}
