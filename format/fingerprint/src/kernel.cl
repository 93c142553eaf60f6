/* Computes the first two steps of a fingerprint, as key.rs does. Each work-group hashes some blocks of a chunk, and
 * gives their share of the second step's sums. */

#define ROUNDS 4
#define GROUP_SIZE 64
#define VECTORS_PER_BLOCK 1024
#define BLOCKS_PER_GROUP 8
#define GROUPS_PER_CHUNK 8
/* By how many words each round moves along the key. That is one vector. */
#define SHIFT 2
#define BLOCK_KEY_VECTORS (VECTORS_PER_BLOCK + ROUNDS - 1)

/* Returns what a round makes of a word, to which the key has been added. */
ulong product_of_halves(ulong word) {
    uint2 halves = as_uint2(word);
    return (ulong)halves.s0 * halves.s1;
}

ulong products(ulong2 words) {
    return product_of_halves(words.x) + product_of_halves(words.y);
}

/* Returns one work-item's share of a block's sums. */
ulong4 hash_block(global const ulong2 *block, global const ulong2 *key, uint item) {
    ulong4 sums = 0;
    for (uint step = 0; step < VECTORS_PER_BLOCK / GROUP_SIZE; step++) {
        uint index = step * GROUP_SIZE + item;
        ulong2 words = block[index];
        sums += (ulong4)(products(words + key[index]), products(words + key[index + 1]),
                         products(words + key[index + 2]), products(words + key[index + 3]));
    }
    return sums;
}

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
void clreplay_fingerprint(global const ulong2 *memory, ulong first_vector, global const ulong2 *key,
                          global ulong *results, ulong first_group, ulong stamp) {
    /* The rows are padded so that they start in different banks. */
    local ulong shares[ROUNDS][GROUP_SIZE + 1];
    /* The sums of the blocks, which the second step hashes. */
    local ulong words[BLOCKS_PER_GROUP * ROUNDS];
    uint item = get_local_id(0);
    ulong group = get_group_id(0);

    for (uint block = 0; block < BLOCKS_PER_GROUP; block++) {
        ulong start = first_vector + (group * BLOCKS_PER_GROUP + block) * VECTORS_PER_BLOCK;
        ulong4 sums = hash_block(memory + start, key, item);
        shares[0][item] = sums.x;
        shares[1][item] = sums.y;
        shares[2][item] = sums.z;
        shares[3][item] = sums.w;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < ROUNDS) {
            ulong sum = 0;
            for (uint other = 0; other < GROUP_SIZE; other++) sum += shares[item][other];
            words[block * ROUNDS + item] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (item < ROUNDS) {
        global const ulong *second_key = (global const ulong *)(key + BLOCK_KEY_VECTORS);
        second_key += group % GROUPS_PER_CHUNK * BLOCKS_PER_GROUP * ROUNDS + item * SHIFT;
        ulong place = first_group + group;
        ulong sum = stamp + place;
        for (uint word = 0; word < BLOCKS_PER_GROUP * ROUNDS; word++) {
            sum += product_of_halves(words[word] + second_key[word]);
        }
        results[place * ROUNDS + item] = sum;
    }
}
