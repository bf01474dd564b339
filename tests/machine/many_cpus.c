/* Preloaded, this makes the C library report a machine of 256 CPUs.
   How many a process has kept to is stored in a limit that Linux no longer uses, since limits survive fork and exec. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CPUS = 256 };

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set) {
    struct rlimit kept;
    getrlimit(RLIMIT_LOCKS, &kept);
    CPU_ZERO_S(size, set);
    for (rlim_t cpu = 0; cpu < CPUS && cpu < kept.rlim_cur; cpu++) CPU_SET_S(cpu, size, set);
    return 0;
}

int sched_setaffinity(pid_t process, size_t size, const cpu_set_t *set) {
    struct rlimit kept = {CPU_COUNT_S(size, set), RLIM_INFINITY};
    return setrlimit(RLIMIT_LOCKS, &kept);
}

int get_nprocs(void) { return CPUS; }

int get_nprocs_conf(void) { return CPUS; }

long sysconf(int name) {
    long (*real)(int) = dlsym(RTLD_NEXT, "sysconf");
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? CPUS : real(name);
}
