"""Limits for a tool that is given programs which may crash it or make it run away."""
import resource


def limit_resources(cpu_seconds: int = 30, memory: int = 2 << 30) -> None:
    """For `preexec_fn`."""
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
