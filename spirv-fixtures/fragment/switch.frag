#version 450
// Shared labels, a fall-through, and a default that is not last.
layout(location = 0) flat in int month;
layout(location = 0) out int days;

void main() {
    days = 28;
    switch (month) {
        default:
            days = -1;
            break;
        case 1: case 3: case 5:
            days += 1;
        case 4: case 6:
            days += 2;
            break;
        case 2:
            break;
    }
}
