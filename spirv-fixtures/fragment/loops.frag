#version 450
// Loops that neighbouring pixels leave at different times, by every way out.
layout(location = 0) flat in int number;
layout(location = 0) out ivec3 result;

void main() {
    int primes = 0;
    for (int candidate = 2; candidate <= number; candidate++) {
        int divisor = 2;
        while (divisor < candidate) {
            if (candidate % divisor == 0) break;
            divisor++;
        }
        if (divisor < candidate) continue;
        primes++;
    }
    int rest = number, digits = 0, digitSum = 0;
    do {
        digitSum += rest % 10;
        rest /= 10;
        digits++;
    } while (rest > 0);
    result = ivec3(primes, digits, digitSum);
}
