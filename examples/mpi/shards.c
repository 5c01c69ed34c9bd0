/* Fits one ZINB model to rows that are spread over MPI ranks.
 *
 *     mpicc shards.c $(pkg-config --cflags --libs zicount) -o shards
 *     mpirun -n 2 ./shards 'art ~ fem + ment | ment' CODING.csv 0.csv 1.csv
 *
 * Rank r reads the r-th shard. Every rank also reads CODING.csv, a sample of rows with all the
 * levels of each factor, so that they all code the formula alike. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <zicount/zicount.h>

static int32_t sum_over_ranks(void *payload, double *values, int64_t length)
{
    return length > INT32_MAX || MPI_Allreduce(MPI_IN_PLACE, values, (int)length, MPI_DOUBLE,
                                               MPI_SUM, MPI_COMM_WORLD) != MPI_SUCCESS;
}

static zic_design *read_shard(const char *formula, const char *coding_path, const char *path,
                              zic_error **error)
{
    zic_table *coding = NULL, *rows = NULL;
    zic_design *pattern = NULL, *shard = NULL;
    if (zic_table_read_csv(coding_path, NULL, &coding, error) == ZIC_OK &&
        zic_design_from_formula(coding, formula, &pattern, error) == ZIC_OK &&
        zic_table_read_csv(path, NULL, &rows, error) == ZIC_OK)
        zic_design_like(rows, pattern, &shard, error);
    zic_design_free(pattern);
    zic_table_free(rows);
    zic_table_free(coding);
    return shard;
}

static void print_summary(const zic_fit *fit, zic_error **error)
{
    int64_t size = 0;
    zic_fit_summary(fit, NULL, 0, &size, error);
    char *summary = malloc((size_t)size);
    if (summary && zic_fit_summary(fit, summary, size, &size, error) == ZIC_OK)
        fputs(summary, stdout);
    free(summary);
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 3 + ranks) {
        if (rank == 0)
            fputs("usage: shards FORMULA CODING.csv SHARD.csv..., one shard a rank\n", stderr);
        MPI_Finalize();
        return EXIT_FAILURE;
    }
    zic_error *error = NULL;
    zic_peers *peers = NULL;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    zic_design *shard = read_shard(argv[1], argv[2], argv[3 + rank], &error);
    zic_spec_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &spec, &error);
    if (zic_peers_new(rank, ranks, sum_over_ranks, NULL, &peers, &error) != ZIC_OK)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    /* A rank that has failed still makes this call, which then ends the others too. */
    if (zic_fit_from_shard(spec, shard, peers, &fit, &error) == ZIC_OK && rank == 0)
        print_summary(fit, &error);
    int status = error ? EXIT_FAILURE : EXIT_SUCCESS;
    if (error)
        fprintf(stderr, "rank %d stops: %s\n", rank, zic_error_message(error));
    zic_error_free(error);
    zic_fit_free(fit);
    zic_peers_free(peers);
    zic_spec_free(spec);
    zic_design_free(shard);
    MPI_Finalize();
    return status;
}
