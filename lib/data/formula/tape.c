#include "data/formula/tape.h"

struct zi_taped_step {
    zi_frame *frame;
    zi_step step;
    const void *operands;
};

zic_status zi_frame_run(zi_frame *frame, zi_step step, const void *operands, size_t size)
{
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    zi_tape *tape = frame->tape;
    if (tape) {
        zi_pool *pool = tape->numeric.pool;
        const void *kept = zi_pool_copy(pool, operands, 1, size);
        tape->steps = zi_pool_extend(pool, tape->steps, tape->count, sizeof *tape->steps);
        ZI_CHECK(ZI_POOL_STATUS(pool, frame->error));
        tape->steps[tape->count++] = (struct zi_taped_step){frame, step, kept};
    }
    return step(frame, operands);
}

zic_status zi_tape_play(const zi_tape *tape, zi_pool *scratch, zic_error **error)
{
    for (int64_t k = 0; k < tape->count; k++) {
        const struct zi_taped_step *taped = &tape->steps[k];
        taped->frame->pool = scratch;
        taped->frame->error = error;
        taped->frame->incomplete = NULL;
        ZI_CHECK(taped->step(taped->frame, taped->operands));
    }
    return ZIC_OK;
}
