<tool id="mlsupertree_infer" name="mlsupertree infer" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>one phylogeny from overlapping trees: a maximum-likelihood or MRP supertree</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0323</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@INFER@]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees"/>
        <expand macro="infer_inputs"/>
    </inputs>
    <outputs>
        <expand macro="infer_outputs"/>
    </outputs>
    <tests>
        <!-- The defaults, on an upload that Galaxy typed as text -->
        <test expect_num_outputs="5">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="(Avora_prima,Belmix_minor,(Corvel_rubra,(Dunmar_alba,"/>
                <has_n_lines n="1"/>
            </expand>
            <expand macro="assert_output" name="plot" ftype="pdf">
                <has_size min="5k"/>
            </expand>
            <expand macro="assert_output" name="branches" ftype="tabular">
                <has_n_lines n="6"/>
                <has_text text="gCF"/>
            </expand>
            <output name="sources" ftype="tabular">
                <metadata name="column_names" value="tree,taxa,splits,weight,score,rf_distance,contradicted,contradicted_share,rank"/>
                <metadata name="data_lines" value="5"/>
                <assert_contents>
                    <has_line_matching expression="base_1\t8\t5\t1\t2\t2\t.*"/>
                </assert_contents>
            </output>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="score" value="4.0"/>
            </expand>
        </test>
        <!-- Several datasets, weighted by name; MRP; the other outputs -->
        <test expect_num_outputs="5">
            <expand macro="loci"/>
            <conditional name="objective">
                <param name="criterion" value="mrp"/>
            </conditional>
            <conditional name="rooting">
                <param name="outgroup" value="Golpa parva,Hurvin_longa"/>
            </conditional>
            <section name="reading">
                <param name="weights" value="wrappers/locus_weights.tsv" ftype="tabular"/>
            </section>
            <param name="extras" value="plot,sources,votes,report"/>
            <param name="plot_format" value="svg"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="(Avora_prima,Corvel_rubra)"/>
                <has_text_matching expression=",\(Golpa_parva,Hurvin_longa\)[0-9.]+\);"/>
            </expand>
            <expand macro="assert_output" name="plot" ftype="svg">
                <has_text text="Avora prima"/>
            </expand>
            <expand macro="assert_output" name="sources" ftype="tabular">
                <has_line_matching expression="locus1.treefile\t8\t5\t5\t.*"/>
            </expand>
            <expand macro="assert_output" name="votes" ftype="tabular">
                <has_text_matching expression="\tlocus2.treefile\trival"/>
            </expand>
            <expand macro="assert_output" name="report" ftype="html">
                <has_text text="locus5.treefile"/>
            </expand>
        </test>
        <!-- SPR, with every option of the search -->
        <test expect_num_outputs="4">
            <param name="trees" value="inputs/iqtree_ufboot.treefile" ftype="nhx"/>
            <conditional name="objective">
                <param name="criterion" value="ml"/>
                <conditional name="distance">
                    <param name="metric" value="spr"/>
                    <param name="distance_effort" value="50000"/>
                </conditional>
            </conditional>
            <conditional name="rooting">
                <param name="way" value="--midpoint"/>
            </conditional>
            <section name="search">
                <param name="seed" value="7"/>
                <param name="effort" value="2"/>
                <param name="time_limit" value="600"/>
                <param name="start" value="wrappers/second_best.nwk" ftype="newick"/>
                <param name="constraint" value="wrappers/constraint.nwk" ftype="txt"/>
            </section>
            <param name="extras" value="phylogram,extended_trees,summary"/>
            <param name="plot_format" value="png"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="\(Avora_prima:[0-9.]+,Corvel_rubra:"/>
            </expand>
            <expand macro="assert_png" name="phylogram"/>
            <expand macro="assert_output" name="extended_trees" ftype="nhx">
                <has_text text="Hurvin_longa" n="5"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="moves" text="spr"/>
                <has_json_property_with_value property="distance_effort" value="50000"/>
                <has_json_property_with_value property="seed" value="7"/>
                <has_json_property_with_value property="effort" value="2.0"/>
                <has_json_property_with_value property="time_limit" value="600.0"/>
                <has_json_property_with_text property="start" text="second_best.nwk"/>
                <has_json_property_with_value property="rooted" value="true"/>
            </expand>
        </test>
        <!-- The shape of the tree decides: the median has three cherries, the likeliest tree two -->
        <test expect_num_outputs="2">
            <param name="trees" value="wrappers/shapes.nwk" ftype="txt"/>
            <conditional name="objective">
                <param name="criterion" value="ml"/>
                <conditional name="distance">
                    <param name="metric" value="rf"/>
                    <param name="beta" value="0.5"/>
                    <param name="exact_likelihood" value="true"/>
                </conditional>
            </conditional>
            <param name="extras" value="summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="(a,b,(c,(d,(e,f)"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_text_matching expression="&quot;log_likelihood&quot;: -59\.6453"/>
            </expand>
        </test>
        <!-- Ties and the bootstrap: nothing tells in what order x and y branch off -->
        <test expect_num_outputs="7">
            <param name="trees" value="wrappers/ties.nwk" ftype="txt"/>
            <section name="uncertainty">
                <param name="bootstrap" value="7"/>
                <param name="bootstrap_effort" value="0.5"/>
                <param name="ties" value="true"/>
                <param name="max_ties" value="2"/>
                <param name="consensus_method" value="majority-minus"/>
            </section>
            <section name="search">
                <param name="runs" value="2"/>
            </section>
            <param name="extras" value="replicates,plot,summary"/>
            <param name="plot_format" value="svg"/>
            <expand macro="assert_output" name="plot" ftype="svg">
                <has_text text="its bootstrap support"/>
            </expand>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="(c,d)1"/>
            </expand>
            <expand macro="assert_output" name="tied_trees" ftype="nhx">
                <has_n_lines n="2"/>
            </expand>
            <expand macro="assert_output" name="consensus" ftype="nhx">
                <has_text text=",x,y)"/>
            </expand>
            <expand macro="assert_output" name="unstable" ftype="tabular">
                <has_line_matching expression="[xy]\t1\t1"/>
            </expand>
            <expand macro="assert_output" name="replicates" ftype="nhx">
                <has_n_lines n="7"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="consensus_method" text="majority-minus"/>
                <has_json_property_with_value property="bootstrap_effort" value="0.5"/>
                <has_json_property_with_value property="runs" value="2"/>
            </expand>
        </test>
        <!-- The Bayesian supertree, whose labels are probabilities -->
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <conditional name="objective">
                <param name="criterion" value="bayes"/>
            </conditional>
            <param name="extras" value="branches,summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="\(Eskil_major,Fenwa_nigra\)(1|0\.[5-9])"/>
            </expand>
            <expand macro="assert_output" name="branches" ftype="tabular">
                <has_text text="&#9;probability&#9;"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="criterion" text="bayes"/>
                <has_text text="expected_true_branches"/>
            </expand>
        </test>
        <!-- Dated source trees give their ages, and the picture has a tip for each genus -->
        <test expect_num_outputs="3">
            <param name="trees" value="wrappers/dated.nwk" ftype="txt"/>
            <section name="classification">
                <param name="taxonomy" value="wrappers/taxonomy.tsv" ftype="tabular"/>
                <param name="fold" value="genus"/>
            </section>
            <section name="dating">
                <param name="dates" value="yes"/>
            </section>
            <param name="extras" value="ages,phylogram"/>
            <param name="plot_format" value="svg"/>
            <expand macro="assert_output" name="phylogram" ftype="svg">
                <has_text text="One (2)"/>
            </expand>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="(a:10,b:10)"/>
            </expand>
            <expand macro="assert_output" name="ages" ftype="tabular">
                <has_line_matching expression="n1\t\t60\t.*"/>
            </expand>
        </test>
        <!-- Ranked studies on the genera of a taxonomy, two of which share a vote -->
        <test expect_num_outputs="3">
            <param name="trees" value="wrappers/dated.nwk" ftype="txt"/>
            <conditional name="rooting">
                <param name="way" value="--rooted"/>
            </conditional>
            <section name="reading">
                <param name="groups" value="wrappers/groups.tsv" ftype="tabular"/>
                <param name="ranked" value="true"/>
                <param name="largest_group" value="true"/>
            </section>
            <section name="classification">
                <param name="taxonomy" value="wrappers/taxonomy.tsv" ftype="tabular"/>
                <param name="rank" value="genus"/>
            </section>
            <param name="extras" value="sources,summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="(One:30,Two:30)"/>
            </expand>
            <expand macro="assert_output" name="sources" ftype="tabular">
                <has_line_matching expression="dated_[12]\t\d\t\d\t0.5\t.*" n="2"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_text text="&quot;accepted&quot;"/>
                <has_json_property_with_value property="largest_group" value="true"/>
            </expand>
        </test>
        <!-- Weighted MRP, labelled and collapsed by agreement, with a sample of the posterior -->
        <test expect_num_outputs="6">
            <param name="trees" value="inputs/iqtree_ufboot.treefile" ftype="nhx"/>
            <conditional name="objective">
                <param name="criterion" value="mrp"/>
                <param name="weighting" value="support"/>
            </conditional>
            <section name="uncertainty">
                <param name="support" value="agreement"/>
                <param name="collapse" value="0.7"/>
                <param name="num_samples" value="7"/>
            </section>
            <param name="extras" value="samples,sample_consensus,rogues,pruned_consensus,summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="Belmix_minor:[0-9.]+,Corvel_rubra:.*\)0\.75:"/>
            </expand>
            <expand macro="assert_output" name="samples" ftype="nhx">
                <has_n_lines n="7"/>
            </expand>
            <expand macro="assert_output" name="sample_consensus" ftype="nhx">
                <has_text text="(Golpa_parva"/>
            </expand>
            <expand macro="assert_output" name="rogues" ftype="tabular">
                <has_line_matching expression="taxon\t.*gain"/>
            </expand>
            <expand macro="assert_output" name="pruned_consensus" ftype="nhx">
                <has_text text="," n="7"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_text text="weighted by support"/>
            </expand>
        </test>
        <!-- A bad input fails the job with its name, its line and the cause -->
        <test expect_failure="true" expect_exit_code="1">
            <param name="trees" value="inputs/bad/empty_tip.nwk" ftype="txt"/>
            <expand macro="assert_error" text="empty_tip.nwk, line 2: a tip has no name"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Combines trees on overlapping sets of taxa into one supertree, with support on every branch, and with
branch lengths if the source trees have some.

@HELP_TOOLS@

**Which criterion?**

ml with rf (the default)
    The tree with the least summed Robinson-Foulds distance to the source trees. It is the
    maximum-likelihood supertree of Steel and Rodrigo, but for a small term that depends on the
    tree's shape, which *Use the exact likelihood* adds. Start here.
bayes
    The tree with the most branches that can be expected to be true, in a Bayesian sample of
    supertrees. It takes longer, and gains most where the source trees overlap little. The sample
    shows what is uncertain, so it takes no bootstrap and lists no equally good trees.
ml with quartet or triplet
    Less upset by a few wandering taxa. Triplets take the source trees as rooted.
ml with spr or tbr
    For horizontal transfer, where a clade costs one move however far it goes. These and nni are
    slow on large trees that disagree much, and their score may be an upper bound.
mrp
    Parsimony on the source trees' splits, as most published supertrees use. It can converge on a wrong
    tree when the source trees are very noisy.
mrl
    Two-state likelihood on the same splits. It is slower.

@HELP_INPUTS@

**Reading the result**

- **Supertree.** A branch's label is the probability that it is true, from 0 to 1. With quartets or
  triplets it is the local posterior probability. The tree is fully resolved even where the source
  trees are silent, so a branch with a low label is no finding. *Labels of the branches* offers other
  measures.
- **Trees drawn from the posterior.** Repeat a comparative analysis on each, to carry the tree's
  uncertainty into its result. Their *consensus* has the splits that are more probable than not, and
  the *rogue taxa* are those whose wandering blurs it. Quartets and triplets give none of these.
@HELP_TREE_OUTPUTS@

@HELP_CONFLICT@

@HELP_OUTLIERS@

@HELP_TAXONOMY@

@HELP_DATES@

@HELP_STUDY@
    ]]></help>
    <expand macro="citations">
        <expand macro="citations_of_methods"/>
        <citation type="doi">10.7717/peerj.3058</citation>
        <citation type="doi">10.1093/molbev/msaa106</citation>
    </expand>
</tool>
