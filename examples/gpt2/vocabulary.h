/* GPT-2's tokeniser, from vocab.json and merges.txt. */
#ifndef GPT2_VOCABULARY_H
#define GPT2_VOCABULARY_H

#include "../text/tokeniser.h"

/* Every token's number must be below `vocabulary`. Also gives the token that stands between
 * documents. */
text_tokeniser *gpt2_vocabulary_load(const char *folder, int64_t vocabulary,
                                     int32_t *out_end_of_text);

#endif
