struct node { struct node *next; double value; };

void halve(struct node *node)
{
    while (node) {
        node->value /= 2;
        node = node->next;
    }
}
