"""How networks are compiled: for a GPU where JAX finds one, else for single cores.

XLA shares out each operation among its threads. On networks this small they mostly wait for each
other, and two are hardly faster than one. So an operation keeps to one thread, and the cores run
one compiled program side by side, each on its own slice of a batch.

No option of the compiler keeps a matrix product to one thread. Only `PJRT_NPROC=1` does, for the
whole process, so the command sets that variable and the library leaves it to the caller.
"""

from functools import partial

import jax

from brinell.parallel import core_count
from brinell.process import keep_freed_memory

compiled = partial(
    jax.jit,
    compiler_options={
        "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
        # XLA leaves half of an AVX-512 register idle unless asked. Other processors ignore this.
        "xla_cpu_prefer_vector_width": 512,
        # Ordered to reuse memory, a step stays in cache.
        "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
        # These two take a quarter off the compilation, and cost the result nothing.
        "xla_llvm_disable_expensive_passes": True,
        "xla_cpu_parallel_codegen_split_count": 1,
    },
)


def slices_at_once() -> int:
    return core_count() if jax.default_backend() == "cpu" else 1


def prepare_process() -> None:
    """Make the two settings that hold for a whole process. Neither changes any result."""
    # A program then runs in the thread that calls it. JAX reads this at its first computation.
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]
    # glibc would return XLA's scratch buffer after each step, which halves the speed.
    keep_freed_memory()
