#include "data/dictionary.h"

enum {
    FIRST_CAPACITY = 8,
    MOST_KEYS = 1 << 29
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 32;
}

/* The last eight bytes or, of a shorter string, a word that determines it given its length. */
static inline uint64_t tail_of(const char *bytes, int64_t length)
{
    uint64_t word = 0;
    if (length >= 8) {
        memcpy(&word, bytes + length - 8, 8);
    } else if (length >= 4) {
        uint32_t head, tail;
        memcpy(&head, bytes, 4);
        memcpy(&tail, bytes + length - 4, 4);
        word = (uint64_t)head << 32 | tail;
    } else if (length > 0) {
        word = (uint64_t)(uint8_t)bytes[0] << 24 | (uint64_t)(uint8_t)bytes[length / 2] << 16 |
               (uint64_t)(uint8_t)bytes[length - 1] << 8;
    }
    return word;
}

static inline uint32_t hash_bytes(const char *bytes, int64_t length)
{
    uint64_t hash = (uint64_t)length;
    for (int64_t at = 8; at < length; at += 8)
        hash = mix(hash, tail_of(bytes, at));
    return (uint32_t)(mix(mix(hash, tail_of(bytes, length)), 0) >> 32);
}

/* Labels are short, and a call to memcmp would cost more than the comparison. */
static inline bool is_same(const char *a, const char *b, int64_t length)
{
    uint64_t difference = tail_of(a, length) ^ tail_of(b, length);
    for (int64_t at = 8; at < length; at += 8)
        difference |= tail_of(a, at) ^ tail_of(b, at);
    return difference == 0;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline int32_t *probe(const zi_dictionary *dictionary, const void *bytes, int64_t length,
                             uint32_t hash)
{
    uint32_t mask = 2 * (uint32_t)dictionary->capacity - 1;
    for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
        int32_t *slot = &dictionary->slots[at];
        if (*slot == 0)
            return slot;
        const zi_key *key = &dictionary->keys[*slot - 1];
        if (key->hash == hash && key->length == length && is_same(key->bytes, bytes, length))
            return slot;
    }
}

int32_t zi_dictionary_find(const zi_dictionary *dictionary, const void *bytes, int64_t length)
{
    return dictionary->count ? *probe(dictionary, bytes, length, hash_bytes(bytes, length)) - 1
                             : -1;
}

static bool grow(zi_dictionary *dictionary)
{
    if (dictionary->capacity >= MOST_KEYS)
        return false;
    int32_t capacity = dictionary->capacity ? 2 * dictionary->capacity : FIRST_CAPACITY;
    zi_key *keys = ZI_NEW_RAW(dictionary->pool, zi_key, capacity);
    int32_t *slots = ZI_NEW(dictionary->pool, int32_t, 2 * (int64_t)capacity);
    if (keys == NULL || slots == NULL)
        return false;
    uint32_t mask = 2 * (uint32_t)capacity - 1;
    for (int32_t k = 0; k < dictionary->count; k++) {
        keys[k] = dictionary->keys[k];
        uint32_t at = keys[k].hash & mask;
        while (slots[at])
            at = (at + 1) & mask;
        slots[at] = k + 1;
    }
    dictionary->keys = keys;
    dictionary->slots = slots;
    dictionary->capacity = capacity;
    return true;
}

static const char *keep_bytes(zi_dictionary *dictionary, const void *bytes, int64_t length)
{
    int64_t size = (length + 4) & ~(int64_t)3;
    if (size > dictionary->spare_bytes) {
        int64_t chunk = size + 16 * (int64_t)dictionary->capacity;
        dictionary->spare = ZI_NEW_RAW(dictionary->pool, char, chunk);
        dictionary->spare_bytes = dictionary->spare ? chunk : 0;
    }
    char *copy = dictionary->spare;
    if (copy == NULL)
        return NULL;
    memcpy(copy, bytes, (size_t)length);
    copy[length] = 0;
    dictionary->spare += size;
    dictionary->spare_bytes -= size;
    return copy;
}

int32_t zi_dictionary_add(zi_dictionary *dictionary, const void *bytes, int64_t length)
{
    uint32_t hash = hash_bytes(bytes, length);
    int32_t known = dictionary->count ? *probe(dictionary, bytes, length, hash) : 0;
    if (known)
        return known - 1;
    const char *copy = NULL;
    if (length < UINT32_MAX && (dictionary->count < dictionary->capacity || grow(dictionary)))
        copy = keep_bytes(dictionary, bytes, length);
    if (copy == NULL) {
        dictionary->pool->failed = true;
        return -1;
    }
    *probe(dictionary, bytes, length, hash) = dictionary->count + 1;
    dictionary->keys[dictionary->count] = (zi_key){copy, (uint32_t)length, hash};
    return dictionary->count++;
}

void *zi_pool_extend(zi_pool *pool, const void *array, int64_t count, size_t size)
{
    bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return (void *)array;
    void *longer = zi_pool_alloc(pool, zi_max(2 * count, FIRST_CAPACITY), size);
    return longer && count ? memcpy(longer, array, (size_t)count * size) : longer;
}
