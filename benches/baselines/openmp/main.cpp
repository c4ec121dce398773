// The suite in C++ with OpenMP. ../build.sh builds it twice: plain, and with -DTUNED and the other groups.

#include "elements.hpp"
#include "grids.hpp"
#include "matmul.hpp"
#include "streams.hpp"
#include "words.hpp"

#ifdef TUNED
#include "unseen/workloads.hpp"
#endif

#include "../suite.hpp"

// The runtime reads its environment before `main`, so binding the threads takes a fresh start.
void bind_threads(char** arguments) {
    if (std::getenv("OMP_PROC_BIND") || std::getenv("OMP_PLACES")) return;
    setenv("OMP_PROC_BIND", "spread", 1);
    setenv("OMP_PLACES", "threads", 1);
    execvp(arguments[0], arguments);
    fail("cannot start again with bound threads; set OMP_PROC_BIND");
}

int main(int, char** arguments) {
    bind_threads(arguments);
#ifdef TUNED
    return serve_suite("openmp-tuned", BUILD, {"cpu:0"}, {apps(), unseen::workloads()});
#else
    return serve_suite("openmp-plain", BUILD, {"cpu:0"});
#endif
}
