/* Hashes blocks of memory as nh.rs does, with one work-group for each block. */

#define ROUNDS 4
#define GROUP_SIZE 64
#define VECTORS_PER_BLOCK 1024

/* Returns what one round makes of two words, to which the key has been added. */
ulong products(ulong2 words) {
    uint4 halves = as_uint4(words);
    return (ulong)halves.s0 * halves.s1 + (ulong)halves.s2 * halves.s3;
}

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
void clreplay_fingerprint(global const ulong2 *memory, ulong first_vector, global const ulong2 *key,
                          global ulong *results, ulong first_block, ulong stamp) {
    local ulong shares[ROUNDS][GROUP_SIZE + 1];
    uint item = get_local_id(0);
    ulong group = get_group_id(0);
    global const ulong2 *block = memory + first_vector + group * VECTORS_PER_BLOCK;

    ulong4 sums = 0;
    for (uint step = 0; step < VECTORS_PER_BLOCK / GROUP_SIZE; step++) {
        uint index = step * GROUP_SIZE + item;
        ulong2 words = block[index];
        sums += (ulong4)(products(words + key[index]), products(words + key[index + 1]),
                         products(words + key[index + 2]), products(words + key[index + 3]));
    }
    shares[0][item] = sums.s0;
    shares[1][item] = sums.s1;
    shares[2][item] = sums.s2;
    shares[3][item] = sums.s3;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item < ROUNDS) {
        ulong place = first_block + group;
        ulong sum = stamp + place;
        for (uint other = 0; other < GROUP_SIZE; other++) sum += shares[item][other];
        results[place * ROUNDS + item] = sum;
    }
}
