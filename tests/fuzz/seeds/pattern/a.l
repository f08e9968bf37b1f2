! a glider
1k1h@!
.O
2.O
3O
