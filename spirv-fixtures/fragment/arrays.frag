#version 450
// An insertion sort of structs, with indices that differ from pixel to pixel.
struct Card {
    int rank;
    float weight;
};
const int RANKS[5] = int[](7, 2, 9, 4, 0);
layout(location = 0) flat in int shift;
layout(location = 0) out vec4 weights;

void main() {
    Card hand[4];
    for (int dealt = 0; dealt < 4; dealt++) {
        Card card = Card(RANKS[(dealt + shift) % 5], 0.25 * float(dealt));
        int at = dealt;
        for (; at > 0 && hand[at - 1].rank > card.rank; at--) hand[at] = hand[at - 1];
        hand[at] = card;
    }
    for (int at = 0; at < 4; at++) weights[at] = float(hand[at].rank) + hand[at].weight;
}
