/* OpenBLAS has three builds. The serial one has no locks, so callers take turns. The one on OpenMP
 * obeys each thread's own setting. The one on pthreads has a single count for the whole process,
 * which is 1 while any of our calls is inside it, and then the host's again. */
#include "linalg/blas_guard.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

int openblas_get_parallel(void);
char *openblas_get_config(void);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int threads);

/* Null unless OpenMP is loaded. */
__attribute__((weak)) int omp_get_max_threads(void);
__attribute__((weak)) void omp_set_num_threads(int threads);

/* The values of openblas_get_parallel. */
enum {
    SERIAL_BUILD = 0,
    PTHREAD_BUILD = 1
};

/* OpenBLAS has at least this many buffers, and two for each thread that it was built for. */
enum {
    LEAST_BUFFERS = 50
};

static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int build, most_inside;
    int inside, forks;
    int host_threads;
} gate = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

/* A fork waits for the calls that are inside, or its child would inherit OpenBLAS's locks held. */
static void before_fork(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.forks++;
    while (gate.inside > 0)
        pthread_cond_wait(&gate.changed, &gate.lock);
    gate.forks--;
}

static void resume_parent(void)
{
    pthread_cond_broadcast(&gate.changed);
    pthread_mutex_unlock(&gate.lock);
}

static void resume_child(void)
{
    gate.forks = 0;
    pthread_cond_init(&gate.changed, NULL);
    pthread_mutex_unlock(&gate.lock);
}

/* Each caller takes a buffer, and OpenBLAS crashes when they run out. Its own threads have one
 * each, and a quarter of the rest is left to the host. */
static int most_callers(void)
{
    static const char key[] = "MAX_THREADS=";
    const char *stated = strstr(openblas_get_config(), key);
    int own = stated ? (int)strtol(stated + strlen(key), NULL, 10) : LEAST_BUFFERS / 2;
    int buffers = 2 * own > LEAST_BUFFERS ? 2 * own : LEAST_BUFFERS;
    return (buffers - own) * 3 / 4;
}

static void open_gate(void)
{
    gate.build = openblas_get_parallel();
    gate.most_inside = gate.build == SERIAL_BUILD ? 1 : most_callers();
    pthread_atfork(before_fork, resume_parent, resume_child);
}

int zi_blas_enter(void)
{
    pthread_once(&gate.once, open_gate);
    pthread_mutex_lock(&gate.lock);
    while (gate.inside == gate.most_inside || gate.forks > 0)
        pthread_cond_wait(&gate.changed, &gate.lock);
    if (gate.inside++ == 0 && gate.build == PTHREAD_BUILD &&
        (gate.host_threads = openblas_get_num_threads()) > 1)
        openblas_set_num_threads(1);
    pthread_mutex_unlock(&gate.lock);
    if (omp_get_max_threads == NULL)
        return 0;
    int openmp_threads = omp_get_max_threads();
    omp_set_num_threads(1);
    return openmp_threads;
}

void zi_blas_leave(int openmp_threads)
{
    if (openmp_threads > 0)
        omp_set_num_threads(openmp_threads);
    pthread_mutex_lock(&gate.lock);
    if (--gate.inside == 0 && gate.host_threads > 1)
        openblas_set_num_threads(gate.host_threads);
    if (gate.forks > 0)
        pthread_cond_broadcast(&gate.changed);
    else
        pthread_cond_signal(&gate.changed);
    pthread_mutex_unlock(&gate.lock);
}
