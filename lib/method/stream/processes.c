#include "method/stream/processes.h"

#include "base/random.h"

#include <stdlib.h>

enum {
    TOPIC_BITS = 32,
    MESSAGE_BYTES = 511
};

zic_status zic_peers_new(int32_t rank, int32_t count, zic_allreduce_callback allreduce,
                         void *payload, zic_peers **peers, zic_error **error)
{
    ZI_REQUIRE_POINTER(peers);
    *peers = NULL;
    ZI_REQUIRE_POINTER(allreduce);
    ZI_REQUIRE(rank >= 0 && rank < count, "`rank` is %d, but must be from 0 to `count` (%d) less 1",
               rank, count);
    *peers = malloc(sizeof **peers);
    if (*peers == NULL)
        return ZI_OUT_OF_MEMORY(error);
    **peers = (zic_peers){rank, count, allreduce, payload};
    return ZIC_OK;
}

void zic_peers_free(zic_peers *peers)
{
    free(peers);
}

zi_exchange zi_exchange_open(const zic_peers *peers)
{
    return (zi_exchange){.peers = peers ? *peers : (zic_peers){.count = 1}};
}

static zic_status reduce(zi_exchange *self, double *values, int64_t length, zic_error **error)
{
    if (self->peers.allreduce(self->peers.payload, values, length) == 0)
        return ZIC_OK;
    self->ended = true;
    return ZI_FAIL(error, ZIC_ERROR_IO, "the all-reduce callback failed");
}

/* Each process in turn tells its status and message, until one has failed. */
static zic_status share_failure(zi_exchange *self, zic_status own, zic_error **error)
{
    double report[1 + MESSAGE_BYTES] = {0};
    int32_t rank = -1;
    while (report[0] == ZIC_OK && ++rank < self->peers.count) {
        if (rank == self->peers.rank && own != ZIC_OK) {
            const unsigned char *message = (const unsigned char *)zic_error_message(*error);
            size_t length = strnlen((const char *)message, MESSAGE_BYTES);
            while ((message[length] & 0xC0) == 0x80)
                length--;
            report[0] = own;
            for (size_t i = 0; i < length; i++)
                report[1 + i] = message[i];
        }
        ZI_CHECK(reduce(self, report, ZI_LENGTH(report), error));
    }
    if (report[0] == ZIC_OK)
        return ZI_FAIL(error, ZIC_ERROR_IO, "the all-reduce callback does not give sums");
    unsigned char message[MESSAGE_BYTES + 1] = {0};
    for (int i = 0; i < MESSAGE_BYTES; i++)
        message[i] = (unsigned char)report[1 + i];
    zi_error_clear(error);
    return ZI_FAIL(error, (zic_status)report[0], "rank %d: %s", rank, message);
}

/* All have the same topic if each of its bits sums to 0 or to their number. */
static zic_status call_roll(zi_exchange *self, zic_status own, uint64_t topic, zic_error **error)
{
    double roll[TOPIC_BITS + 2] = {[TOPIC_BITS] = own != ZIC_OK, 1};
    for (int bit = 0; bit < TOPIC_BITS; bit++)
        roll[bit] = (double)(topic >> bit & 1);
    ZI_CHECK(reduce(self, roll, ZI_LENGTH(roll), error));
    double failed = roll[TOPIC_BITS], present = roll[TOPIC_BITS + 1];
    bool agreed = true;
    for (int bit = 0; bit < TOPIC_BITS; bit++)
        agreed = agreed && (roll[bit] == 0 || roll[bit] == present);
    self->ended = failed > 0 || !agreed || present != self->peers.count;
    ZI_REQUIRE(present == self->peers.count, "the all-reduce sums over %g processes, not %d",
               present, self->peers.count);
    if (failed > 0)
        return share_failure(self, own, error);
    ZI_REQUIRE(agreed, "the ranks are not fitting the same model: their specs, columns, offsets "
                       "and coding of factors must be the same");
    return own;
}

zic_status zi_exchange_sum(zi_exchange *exchange, uint64_t topic, double *values, int64_t length,
                           zic_error **error)
{
    if (exchange->peers.allreduce == NULL)
        return ZIC_OK;
    ZI_CHECK(
        call_roll(exchange, ZIC_OK, zi_mix_bits(zi_mix_bits(topic) + (uint64_t)length + 1), error));
    return length > 0 ? reduce(exchange, values, length, error) : ZIC_OK;
}

zic_status zi_exchange_close(zi_exchange *exchange, zic_status own, zic_error **error)
{
    return exchange->peers.allreduce == NULL || exchange->ended
               ? own
               : call_roll(exchange, own, 0, error);
}
