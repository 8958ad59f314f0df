# Nested hashes, regular expressions, sorts and string evals.
use strict;
use warnings;

my $total = 0;
for my $round (1 .. 40) {
	my %index;
	my $text = join ' ', map { sprintf 'w%x=%d', $_ * 7919 % 5003, $_ + $round } 1 .. 6000;
	push @{ $index{$1}{ length $2 } }, "$2:$round" while $text =~ /(\w+)=(\d+)/g;
	$total += length join ',', sort { reverse($a) cmp reverse($b) } keys %index;
	$total += eval "sub { my \@parts = split /[a-f]{$_}/, shift; scalar \@parts }->('0a1bb2ccc3')" for 1 .. 200;
}
print "$total\n";
